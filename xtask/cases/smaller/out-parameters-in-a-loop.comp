// $ glslang --quiet -V --target-env vulkan1.1 out-parameters-in-a-loop.comp -o in.spv
// $ phiweb opt -O in.spv -o kept.spv && spirv-val --target-env vulkan1.1 kept.spv && test $(wc -c < kept.spv) -lt $(wc -c < in.spv)
// $ phiweb-spirv-opt -O in.spv -o out.spv && spirv-val --target-env vulkan1.1 out.spv && test $(wc -c < out.spv) -lt $(wc -c < in.spv)
// Right: the 64 temporaries for `found` do not live round the loop, which would take 64 phis of 64 sources.
#version 450
layout(std430, binding = 0) buffer Words { uint w[]; };
struct Hit { uint id; uvec2 at; };
bool hit(uint k, out Hit found) { if (w[k] == 0u) return false; found.id = w[k]; found.at.y = k; return true; }
#define TRY(k) if (hit(k, found)) { w[0] = found.id + found.at.y; return; }
#define TRY4(k) TRY(k) TRY(k + 1u) TRY(k + 2u) TRY(k + 3u)
#define TRY16(k) TRY4(k) TRY4(k + 4u) TRY4(k + 8u) TRY4(k + 12u)
void trace() { Hit found; TRY16(2u) TRY16(18u) TRY16(34u) TRY16(50u) }
void main() { while (w[1] != 0u) trace(); }
