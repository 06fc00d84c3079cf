void main()
{
  /* Which side of which triangle this pixel shows, as the four bytes of an integer. 0 is none. */
  int side = 1 + 2 * triangle + (gl_FrontFacing ? 0 : 1);
  result = vec4((ivec4(side) >> ivec4(0, 8, 16, 24)) & 255) / 255.0;
}
