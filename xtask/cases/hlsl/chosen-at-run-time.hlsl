// Right: the error names the textures and the line, and nothing is written.
// $ glslang --quiet -V -D -Od --target-env vulkan1.1 -g -S frag -e main chosen-at-run-time.hlsl -o in.spv
// $ ! phiweb opt in.spv --passes legalize-hlsl -o out.spv 2> said.txt && test ! -e out.spv
// $ grep -E 'chosen-at-run-time.hlsl:[0-9]+: `sky` .*\(`day`, `night`\)' said.txt
// $ phiweb opt in.spv --passes try-legalize-hlsl -o out.spv 2>&1 | grep 'warning.*`sky`'
// $ phiweb opt in.spv -o same.spv && cmp out.spv same.spv
Texture2D day : register(t0); Texture2D night : register(t1); SamplerState lin : register(s2);
float4 main(float2 uv : UV) : SV_Target {
  Texture2D sky = day;
  if (uv.x > 0) sky = night;
  return sky.Sample(lin, uv);
}
