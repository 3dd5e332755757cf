// Right: samples that feed only an unread member, column or lane go, also through loops and built-in functions.
// $ glslang --quiet -V --target-env vulkan1.1 dead-member-keeps-texture.frag -o in.spv
// $ phiweb opt -O in.spv -o out.spv && spirv-val --target-env vulkan1.1 out.spv
// $ ! spirv-dis out.spv | grep -E 'OpLoad .* %unused'
#version 460
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform sampler2D base;
layout(binding = 1) uniform sampler2D unused;
struct Surface { vec3 albedo; float gloss; };
Surface brighter(Surface s) { return Surface(s.albedo * 2.0, s.gloss * 2.0); }
void main() {
  Surface s = Surface(texture(base, uv).rgb, texture(unused, uv).r);
  mat2 m = mat2(uv, texture(unused, uv * 2.0).rg);
  vec4 c = vec4(s.albedo, texture(unused, uv * 3.0).a);
  for (int i = 0; i < int(uv.x); i++) {
    s = brighter(s);
    m[0] += uv;
    c = clamp(mix(c, sqrt(c), uv.y), 0.0, 1.0);
  }
  colour = vec4(s.albedo + c.rgb, m[0].x);
}
