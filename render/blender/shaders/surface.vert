void main()
{
  gl_Position = to_clip * vec4(position, 1.0);
  vec3 sight = normalize(position - eye);
  /* Fresnel and the reflection vary smoothly, so they are worked out a vertex, not a pixel. */
  float grazing = 1.0 - abs(dot(sight, normal));
  float fresnel = grazing * grazing * grazing * grazing * grazing;
  shading = vec3(light, fresnel);
  reflected = reflect(sight, normal);
#ifdef TEXTURED
  texture_at = uv;
#endif
}
