// Right: a local copy of an array of textures, indexed at run time, becomes the bound array.
// $ glslang --quiet -V -D -Od --target-env vulkan1.1  -S frag -e main mirrored-local-array.hlsl -o in.spv
// $ phiweb opt in.spv --passes legalize-hlsl --verify -o out.spv && spirv-val --target-env vulkan1.1 out.spv
// $ ! spirv-dis out.spv | grep 'OpVariable .* Function'
Texture2D maps[3] : register(t0); SamplerState lin : register(s4);
float4 pick(Texture2D list[3], int k, float2 uv) { return list[k].Sample(lin, uv); }
float4 main(float2 uv : UV, nointerpolation int k : K) : SV_Target {
  Texture2D copy[2];
  copy[0] = maps[0]; copy[1] = maps[1];
  return pick(maps, k, uv) + copy[k & 1].Sample(lin, uv);
}
