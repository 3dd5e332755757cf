// Right: a texture that a function returns early, or only sets on one path, is still the bound one.
// $ glslang --quiet -V -D -Od --target-env vulkan1.1  -S frag -e main returned-from-branches.hlsl -o in.spv
// $ phiweb opt in.spv --passes legalize-hlsl --verify -o out.spv && spirv-val --target-env vulkan1.1 out.spv
Texture2D near : register(t0); Texture2D far : register(t1); SamplerState lin : register(s2);
struct Map { Texture2D t; float gain; };
Texture2D level(int k) { if (k == 0) return near; return far; }
Map scaled(float x) { Map m; m.t = near; m.gain = 1; if (x > 0) return m; m.gain = x; return m; }
float4 main(float2 uv : UV) : SV_Target {
  Texture2D late;
  if (uv.x > 0) late = far;
  Texture2D first = level(0), second = level(1);
  float4 sum = first.Sample(lin, uv) + second.Sample(lin, uv);
  if (uv.x > 1) sum += late.SampleLevel(lin, uv, 0);
  Map m = scaled(uv.y);
  return sum + m.t.Sample(lin, uv) * m.gain;
}
