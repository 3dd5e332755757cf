// Right: a texture picked on the last trip is not taken for the one of this trip.
// $ glslang --quiet -V -D -Od --target-env vulkan1.1  -S frag -e main index-of-an-earlier-trip.hlsl -o in.spv
// $ ! phiweb opt in.spv --passes legalize-hlsl -o out.spv 2> said.txt && grep '`maps`' said.txt
Texture2D maps[8] : register(t0); SamplerState lin : register(s9);
float4 main(float2 uv : UV, nointerpolation int n : N) : SV_Target {
  Texture2D last;
  float4 sum = 0;
  for (int i = 0; i < n; i++) {
    if (i > 0) sum += last.SampleLevel(lin, uv, 0);
    last = maps[i];
  }
  return sum;
}
