// Right: loops with no hint are unrolled where a texture or an offset depends on them, and only there.
// $ glslang --quiet -V -D -Od --target-env vulkan1.1  -S frag -e main loop-over-resources.hlsl -o in.spv
// $ phiweb opt in.spv --passes legalize-hlsl --verify -o out.spv && spirv-val --target-env vulkan1.1 out.spv
// $ test $(spirv-dis out.spv | grep -c OpLoopMerge) = 1
// $ test $(spirv-dis out.spv | grep -c ConstOffset) = 6
Texture2D a : register(t0); Texture2D b : register(t1); SamplerState lin : register(s2);
struct Layer { Texture2D t; float gain; };
static const int2 taps[3] = { int2(1, 0), int2(0, 1), int2(-1, -1) };
float4 look(Layer layer, float2 uv) { return layer.t.Sample(lin, uv) * layer.gain; }
float4 main(float2 uv : UV) : SV_Target {
  Layer layers[2];
  layers[0].t = a; layers[0].gain = uv.x; layers[1].t = b; layers[1].gain = uv.y;
  float4 sum = 0;
  for (int i = 0; i < 2; i++) sum += look(layers[i], uv);
  for (int y = 0; y < 3; y++) for (int x = 0; x <= y; x++) sum += a.Sample(lin, uv + y, taps[x]);
  for (int k = 0; k < 4; k++) sum = sin(sum);
  return sum;
}
