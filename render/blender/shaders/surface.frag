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
#ifdef PAINTED
  /* A texture's shading and panel lines carry over to the new paint. */
  vec3 here = sqrt(colour.rgb) + 0.05, old = sqrt(old_paint) + 0.05;
  float shade = length(here) / length(old);
  float repainted = new_paint.a * smoothstep(0.27, 0.15, distance(normalize(here), normalize(old)));
  /* Grey paint differs from tyres and glass only in its shade. Coloured paint is known by its hue. */
  float greyness = min(old.r, min(old.g, old.b)) / max(old.r, max(old.g, old.b));
  repainted *= smoothstep(0.4, 0.65, min(shade, 1.0 / shade) / (greyness * greyness));
  colour.rgb = mix(colour.rgb, min(new_paint.rgb * shade, 0.9), repainted);
  finish = mix(finish, new_finish, repainted);
#endif
  float roughness = finish.x, metalness = finish.y;
  float openness = shading.y, fresnel = shading.z;

  vec3 ray = normalize(reflected);
#ifdef VARIED
  /* The spare fourth values hold the cosine and sine of the panorama's turn, and the gloss. */
  vec2 bearing = mat2(sky.w, ground.w, -ground.w, sky.w) * ray.xy;
#else
  vec2 bearing = ray.xy;
#endif
  vec2 on_map = 0.5 + 0.499 * bearing * inversesqrt(2.0001 + 2.0 * ray.z);
  vec4 blurs = texelFetch(reflection_map, ivec2(on_map * vec2(textureSize(reflection_map, 0))), 0);
  float reflection = dot(blurs, max(1.0 - abs(3.0 * roughness - vec4(0.0, 1.0, 2.0, 3.0)), 0.0));
  reflection *= REFLECTION_SCALE * openness;
#ifdef VARIED
  float sunlight = length(sun.xyz), spread = 0.004 + 0.5 * roughness * roughness;
  float glint = max(1.0 - (1.0 - dot(ray, sun.xyz) / (sunlight + 1e-6)) / spread, 0.0);
  vec3 mirrored = reflection * mix(ground.rgb, sky.rgb, smoothstep(-0.1, 0.1, ray.z));
  mirrored += glint * glint * sunlight * openness * 0.25 / spread;
  vec3 diffuse_light = lighting;
  float boost = sun.w;
#else
  vec3 mirrored = vec3(reflection), diffuse_light = vec3(shading.x);
  float boost = 1.0;
#endif

#ifdef GLASS
  /* Glass is drawn darker and more reflective than it is modelled, as it looks from outside a car. */
  float opacity = max(colour.a, 0.4);
  float gloss = 0.07 * boost;
#else
  float opacity = 1.0;
  float gloss = 0.04 * boost * (1.0 - metalness);
#endif
  gloss += (1.0 - gloss) * fresnel * (1.0 - roughness);
  vec3 body = colour.rgb * mix(diffuse_light, mirrored, metalness);
#ifdef GLASS
  body *= 0.5 * colour.a;
#endif
  vec3 radiance = min(mix(body, mirrored, gloss) / opacity, 1.0);

  /* The sRGB curve closely enough, without the cost of pow(). */
  result = opacity * vec4(max(1.2085 * sqrt(radiance) - 0.1912 * radiance - 0.0173, 0.0), 1.0);
}
