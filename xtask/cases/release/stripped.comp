// Right: no name or source text is left, and DebugPrintf goes only with the non-semantic instructions.
// $ glslang --quiet -V --target-env vulkan1.1 -gVS stripped.comp -o in.spv
// $ phiweb-spirv-opt --strip-debug in.spv -o out.spv && spirv-val --target-env vulkan1.1 out.spv
// $ ! grep -a -E 'secret|DebugInfo|stripped' out.spv
// $ grep -a -q 'value %u' out.spv
// $ phiweb-spirv-opt --strip-nonsemantic in.spv -o out.spv && spirv-val --target-env vulkan1.1 out.spv
// $ ! spirv-dis out.spv | grep -E 'OpExtInst %void|Import "NonSemantic|OpExtension "SPV_KHR_non'
// $ spirv-dis out.spv | grep -q 'OpName %secret'
#version 450
#extension GL_EXT_debug_printf : require
layout(binding = 0) buffer Words { uint w[256]; };
void main() { uint secret = w[1] * 3u; debugPrintfEXT("value %u", secret); w[0] = secret; }
