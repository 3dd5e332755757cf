// Right: a shared variable that is only copied to one that nothing reads loses its stores too.
// $ glslang --quiet -V --target-env vulkan1.1 shared-copied-to-unread.comp -o in.spv
// $ phiweb opt -O in.spv -o out.spv && spirv-val --target-env vulkan1.1 out.spv
// $ ! spirv-dis out.spv | grep OpStore
#version 450
layout(local_size_x = 8) in;
shared uint first[8], second[8];
void main() {
    first[gl_LocalInvocationIndex] = 1u;
    barrier();
    second[gl_LocalInvocationIndex] = first[0];
}
