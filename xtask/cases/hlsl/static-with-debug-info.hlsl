// Right: debug information does not keep the static texture in a Private variable.
// $ glslang --quiet -V -D -Od -gVS --target-env vulkan1.1 -S frag -e main static-with-debug-info.hlsl -o in.spv
// $ phiweb-spirv-opt --before-hlsl-legalization --legalize-hlsl in.spv -o out.spv && spirv-val --target-env vulkan1.1 out.spv
Texture2D bound : register(t0);
SamplerState nearest : register(s1);
static Texture2D current;
float4 read(float2 at) { return current.Sample(nearest, at); }
float4 main(float2 at : TEXCOORD) : SV_Target { current = bound; return read(at); }
