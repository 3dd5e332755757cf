// Right: an address that is computed in a loop is computed again after it, as naga has no variable to hold it.
// $ glslang --quiet -V --target-env vulkan1.1 naga-pointer-after-loop.comp -o in.spv
// $ phiweb opt in.spv -O --verify -o out.spv && spirv-val --target-env vulkan1.1 out.spv
// $ naga out.spv again.spv && run-compute in.spv again.spv > words.txt && test $(uniq words.txt | wc -l) = 1
#version 460
layout(local_size_x = 1) in;
layout(std430, binding = 0) buffer Words { uint w[256]; };
void main() {
  uint i = w[0] & 15u, j = 16u + (w[1] & 15u), k = 32u + (w[2] & 15u);
  do { w[i] += 3u; } while ((w[100]++ & 7u) != 0u);
  w[i] ^= 7u;
  for (uint n = 0u; n < (w[101] & 7u); w[j] += n++) {
    w[j] *= 5u;
    if ((w[102 + n] & 1u) == 0u) continue;
    w[103]++;
  }
  if ((w[3] & 1u) == 0u) { w[k] += 1u; } else { w[4] = 0u; return; }
  w[k] *= 3u;
}
