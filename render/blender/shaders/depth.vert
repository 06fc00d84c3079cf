void main()
{
  gl_Position = to_clip * vec4(position, 1.0);
  triangle = gl_VertexID / 3;
}
