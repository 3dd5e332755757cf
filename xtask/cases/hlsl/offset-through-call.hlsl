// $ glslang --quiet -V -D -Od -e main --target-env vulkan1.1 -S frag offset-through-call.hlsl -o in.spv && spirv-val --target-env vulkan1.1 --before-hlsl-legalization in.spv
// $ phiweb-spirv-opt --before-hlsl-legalization --legalize-hlsl in.spv -o out.spv && spirv-val --target-env vulkan1.1 out.spv
// $ test $(spirv-dis out.spv | grep -cE 'ConstOffset') = 2
// Right: an offset that is constant after inlining is written as ConstOffset.
Texture2D map : register(t0);
SamplerState soft : register(s1);
float4 near(float2 uv, int2 by) { return map.SampleLevel(soft, uv, 0, by); }
float4 main(float2 uv : UV) : SV_Target { return near(uv, int2(1, 0)) + near(uv, int2(0, -1)); }
