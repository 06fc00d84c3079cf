void main()
{
  gl_Position = to_clip * vec4(position, 1.0);
  vec3 sight = normalize(position - eye);
  /* Fresnel and the reflection vary smoothly, so they are worked out a vertex, not a pixel. */
  float grazing = 1.0 - abs(dot(sight, normal));
  float fresnel = grazing * grazing * grazing * grazing * grazing;
  shading = vec3(light, fresnel);
  reflected = reflect(sight, normal);
#ifdef VARIED
  /* There are no shadow maps: the sun reaches whatever is open to most of the sky. */
  float sunlight = max(dot(normal, sun.xyz), 0.0) * smoothstep(0.45, 0.95, light.y);
  lighting = light.x * mix(ground.rgb, sky.rgb, clamp(0.8 + normal.z, 0.0, 1.0)) + sunlight * vec3(1.08, 1.0, 0.86);
#endif
#ifdef TEXTURED
  texture_at = uv;
#endif
}
