// Right: baking values in gives what compiling with them gives, and leaves nothing to specialize.
// $ glslang --quiet -V --target-env vulkan1.1 -DCOUNT=2 -DSCALE=1.0 -DFLIP=false specialized.comp -o in.spv
// $ glslang --quiet -V --target-env vulkan1.1 -DCOUNT=5 -DSCALE=-2.5 -DFLIP=true specialized.comp -o right.spv
// $ phiweb-spirv-opt --set-spec-const-default-value "0:5 1:-2.5 2:true" --freeze-spec-const -O in.spv -o out.spv
// $ spirv-val --target-env vulkan1.1 out.spv && ! spirv-dis out.spv | grep -E 'Spec|OpVariable .* Function'
// $ run-compute right.spv out.spv > words.txt && test $(uniq words.txt | wc -l) = 1
// $ run-compute in.spv out.spv > words.txt && test $(uniq words.txt | wc -l) = 2
#version 450
layout(local_size_x = 1) in;
layout(constant_id = 0) const int count = COUNT;
layout(constant_id = 1) const float scale = SCALE;
layout(constant_id = 2) const bool flip = FLIP;
const ivec3 sizes = ivec3(count, count * 2, 7).zyx;
const uint last = uint(sizes.y - 1) >> (flip ? 1 : 0);
layout(binding = 0) buffer Words { uint w[256]; };
void main() {
    uint parts[count + 1];
    parts[count] = w[last];
    w[0] = parts[count] + uint(sizes.z);
    w[1] = floatBitsToUint(scale * 4.0);
}
