// Right: no subtraction of unsigned numbers becomes a negation, which naga refuses.
// $ glslang --quiet -V --target-env vulkan1.1 naga-unsigned-negation.comp -o in.spv
// $ phiweb opt in.spv -O --verify -o out.spv && spirv-val --target-env vulkan1.1 out.spv
// $ naga out.spv again.spv && run-compute in.spv again.spv > words.txt && test $(uniq words.txt | wc -l) = 1
#version 460
layout(local_size_x = 1) in;
layout(std430, binding = 0) buffer Words { uint w[256]; };
void main() {
  uint a = w[0], b = w[1];
  w[2] = a & (0u - a);
  w[3] = ~b + 1u;
  w[4] = a - (a + b);
  w[5] = w[6] * 0xffffffffu;
  w[7] = uint(0 - int(w[8]));
}
