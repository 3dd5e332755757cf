// Right: an address that is cast to a pointer and back is the address.
// $ glslang --quiet -V --target-env vulkan1.2 address-cast-twice.comp -o in.spv
// $ phiweb opt -O in.spv -o out.spv && spirv-val --target-env vulkan1.2 out.spv
// $ test $(spirv-dis out.spv | grep -c OpBitcast) = 1
#version 450
#extension GL_EXT_buffer_reference_uvec2 : require
layout(buffer_reference) buffer Node { uvec2 self; };
layout(push_constant) uniform P { uvec2 address; };
void main() { Node node = Node(address); node.self = uvec2(node); }
