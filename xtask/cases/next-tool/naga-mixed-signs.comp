// Right: a shift or conversion of a cast value gives the same words after naga has translated the output.
// $ glslang --quiet -V --target-env vulkan1.1 naga-mixed-signs.comp -o in.spv
// $ phiweb opt in.spv -O --verify -o out.spv && spirv-val --target-env vulkan1.1 out.spv
// $ naga out.spv again.spv && run-compute in.spv again.spv > words.txt && test $(uniq words.txt | wc -l) = 1
#version 460
layout(local_size_x = 1) in;
layout(std430, binding = 0) buffer Words { uint w[256]; };
void main() {
  uint u = w[0] | 0x80000000u;
  int s = int(w[1]) | int(0x80000000u);
  w[2] = uint((int(u) >> 3) | 1);
  w[3] = uint(s) >> 3;
  w[4] = floatBitsToUint(float(int(u) >> 12));
  w[5] = floatBitsToUint(float(int(u | 0xffff0000u)));
  w[6] = uint((int(u) * 8 + 1) >> 2);
}
