#version 450
// Its time follows `steps`.
layout(push_constant) uniform Work { int steps; };
layout(location = 0) out vec4 color;
void main() {
  vec2 at = gl_FragCoord.xy * 0.01;
  for (int step = 0; step < steps; ++step) at = sin(at.yx * 1.7 + 0.3);
  color = vec4(at * 0.5 + 0.5, fract(gl_FragCoord.x * 0.01), 1.0);
}
