#ifdef TEXTURED
/* Unfiltered: supersampling smooths it, and filtering is slow in software. */
vec4 texel(sampler2D map, vec2 at)
{
  return texelFetch(map, ivec2(fract(at) * 0.99999 * vec2(textureSize(map, 0))), 0);
}
#endif

void main()
{
#ifdef TEXTURED
  vec4 colour = texel(colour_map, texture_at);
  colour.rgb *= colour.rgb; /* stored as square roots, so that eight bits keep the dark tones */
  vec2 finish = texel(finish_map, texture_at).rg;
#else
  vec4 colour = plain_colour;
  vec2 finish = plain_finish;
#endif
#ifdef SIFTED
  if (colour.a < opacity_range.x || colour.a >= opacity_range.y) {
    discard;
  }
#endif
  float roughness = finish.x, metalness = finish.y;
  float diffuse_light = shading.x, openness = shading.y, fresnel = shading.z;

  vec3 ray = normalize(reflected);
  vec2 on_map = 0.5 + 0.499 * ray.xy * inversesqrt(2.0001 + 2.0 * ray.z);
  vec4 blurs = texelFetch(reflection_map, ivec2(on_map * vec2(textureSize(reflection_map, 0))), 0);
  float mirrored = dot(blurs, max(1.0 - abs(3.0 * roughness - vec4(0.0, 1.0, 2.0, 3.0)), 0.0));
  mirrored *= REFLECTION_SCALE * openness;

#ifdef GLASS
  /* Glass is drawn darker and more reflective than it is modelled, as it looks from outside a car. */
  float opacity = max(colour.a, 0.4);
  float gloss = 0.07;
#else
  float opacity = 1.0;
  float gloss = 0.04 * (1.0 - metalness);
#endif
  gloss += (1.0 - gloss) * fresnel * (1.0 - roughness);
  vec3 body = colour.rgb * mix(diffuse_light, mirrored, metalness);
#ifdef GLASS
  body *= 0.5 * colour.a;
#endif
  vec3 radiance = min(mix(body, vec3(mirrored), gloss) / opacity, 1.0);

  /* The sRGB curve closely enough, without the cost of pow(). */
  result = opacity * vec4(max(1.2085 * sqrt(radiance) - 0.1912 * radiance - 0.0173, 0.0), 1.0);
}
