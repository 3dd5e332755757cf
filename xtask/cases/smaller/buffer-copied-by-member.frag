// $ glslang --quiet -V --target-env vulkan1.1 buffer-copied-by-member.frag -o in.spv
// $ phiweb opt -O in.spv -o out.spv && spirv-val --target-env vulkan1.1 out.spv
// $ ! spirv-dis out.spv | grep -E 'OpVariable %_ptr_Function_|OpLoad %(Light|_arr)'
// Right: before SPIR-V 1.4 a struct is copied member by member. Its parts are still read from the
// buffer, also in a loop and through two calls.
#version 460
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
struct Light { float range; mat4 turn; vec4 ramp[300]; };
layout(binding = 0) readonly buffer Scene { Light lights[]; };
vec4 shade(Light light, int k) { return light.ramp[k] * light.range; }
vec4 sum(Light light) { vec4 s = light.turn[1]; for (int k = 0; k < int(uv.x); k++) s += shade(light, k); return s; }
void main() { colour = sum(lights[int(uv.y)]); }
