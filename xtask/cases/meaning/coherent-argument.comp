#version 450
// Right: a call is inlined when the argument is as coherent as the parameter.
// $ glslang --quiet -V --target-env vulkan1.1 coherent-argument.comp -o in.spv
// $ phiweb opt in.spv -O --verify -o out.spv && spirv-val --target-env vulkan1.1 out.spv
// $ test $(spirv-dis out.spv | grep -c 'OpFunctionCall') = 0
layout(local_size_x = 1) in;
layout(binding = 0) coherent writeonly uniform uimage2D counts;
uvec4 first(coherent writeonly uimage2D image) { return uvec4(imageSize(image), 0, 0); }
void main() { imageStore(counts, ivec2(1), first(counts)); }
