// Right: each interpolation takes the input variable.
// $ glslang --quiet -V -D -Od --target-env vulkan1.1  -S frag -e main interpolated-parameter.hlsl -o in.spv
// $ phiweb opt in.spv --passes legalize-hlsl --verify -o out.spv && spirv-val --target-env vulkan1.1 out.spv
struct Inputs { float4 colour : COLOUR; float2 uv : UV; };
float2 shifted(float2 uv) { return EvaluateAttributeSnapped(uv, int2(1, 2)); }
float4 main(Inputs i) : SV_Target {
  return float4(EvaluateAttributeAtCentroid(i.colour.zx), shifted(i.uv)) + EvaluateAttributeAtSample(i.colour, 1);
}
