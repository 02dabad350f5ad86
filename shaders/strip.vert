// One instance per strip: a band across the plot. Coordinates are pixels, with y going down.
layout(location = 0) in ivec4 strip_in;  // top, height, kind, colour
layout(location = 1) in ivec2 columns;  // outside which it is blank

uniform vec2 target_size;
uniform vec2 plot_origin;

out vec2 place;  // within the strip
flat out ivec4 strip;  // its row of texels, height, kind, colour

void main() {
  place = vec2(columns[gl_VertexID & 1], (gl_VertexID >> 1) * strip_in.y);
  strip = ivec4(gl_InstanceID, strip_in.yzw);
  vec2 share = (plot_origin + vec2(0, strip_in.x) + place) / target_size;
  gl_Position = vec4(2.0 * share.x - 1.0, 1.0 - 2.0 * share.y, 0, 1);
}
