// $ glslang --quiet -V -D -Od -e main --target-env vulkan1.1 -S frag texture-beside-indexed-array.hlsl -o in.spv && spirv-val --target-env vulkan1.1 --before-hlsl-legalization in.spv
// $ phiweb-spirv-opt --before-hlsl-legalization --legalize-hlsl in.spv -o out.spv && spirv-val --target-env vulkan1.1 out.spv
// Right: a texture is split from a struct whose other member is indexed dynamically, and the result is legal Vulkan.
Texture2D map : register(t0);
SamplerState soft : register(s1);
struct Layer { Texture2D t; SamplerState s; float gains[4]; };
float4 tap(Layer m, float2 uv, int k) { return m.t.Sample(m.s, uv) * m.gains[k]; }
float4 main(float2 uv : UV, nointerpolation int k : K) : SV_Target {
  Layer m; m.t = map; m.s = soft;
  m.gains[0] = 1; m.gains[1] = uv.x; m.gains[2] = uv.y; m.gains[3] = 0;
  return tap(m, uv, k);
}
