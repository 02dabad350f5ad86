// Paints a strip from its row of texels. client/viewer/timeline/display/display_list.hpp says what the texels hold, and
// client/viewer/render/strip_renderer.cpp defines the constants. The shader is compiled once for each KIND, since a
// software rasterizer runs both sides of a branch. client/viewer/print/strip_rectangles.cpp draws the same strips for printing,
// and a test compares the two.
uniform usampler2D texels;
uniform int plot_width;
uniform int first_row;
uniform float unit;  // the monitor's scale
uniform int highlight;  // a name, or -1
uniform bool shows_matches;
uniform vec3 neutral;
uniform vec3 accent;
uniform vec3 warning;
uniform vec3 danger;

in vec2 place;
flat in ivec4 strip;
out vec4 color;

uvec2 texel_at(int offset) {
  return texelFetch(texels, ivec2(clamp(int(place.x) + offset, 0, plot_width - 1), first_row + strip.x), 0).xy;
}

bool has(uvec2 texel, uint flags) {
  return (texel.y & flags) != 0u;
}

vec3 unpack(uint rgb) {
  return vec3(rgb >> 16 & 255u, rgb >> 8 & 255u, rgb & 255u) / 255.0;
}

bool is_on_stripe() {
  return fract((place.x + place.y) / (7.0 * unit)) < 0.45;
}

#if KIND == ZONES

uniform sampler2D palette;

vec4 paint(uvec2 texel, float height) {
  vec3 rgb = has(texel, OWN_COLOR) ? unpack(texel.x) : texelFetch(palette, ivec2(texel.x & 255u, 0), 0).rgb;
  // A column of many small zones is as solid as it is busy, but never so faint that one could be missed.
  float alpha = mix(0.4, 1.0, float(texel.x >> 24) / 255.0);
  if (has(texel, MATCH)) {
    rgb = unpack(MATCH_COLOR);
    alpha = 1.0;
  }
  // A border shows only on a zone that is wider than it: where all columns have edges, it would hide the colour.
  uvec2 next = texel_at(1);
  bool is_border = has(texel, BEGINS) && has(texel, ENDS) && has(next, FILLED) && !has(next, BEGINS | ENDS);
  bool is_corner = has(texel, BEGINS) != has(texel, ENDS) && (place.y < 1.0 || place.y > height - 1.0);
  bool is_lone_match = has(texel, MATCH) && !has(next, MATCH);
  if ((is_border || (has(texel, ENDS) && !has(texel, BEGINS) && has(next, BEGINS))) && !is_lone_match) alpha *= 0.3;
  if (is_corner) alpha *= 0.4;
  if (has(texel, ALERT) && is_on_stripe()) alpha *= 0.4;
  if ((highlight >= 0 || shows_matches) && !has(texel, MATCH) && int(texel.y & NAME_BITS) != highlight) {
    rgb = mix(rgb, neutral, 0.7);
    alpha *= 0.55;
  }
  return vec4(rgb, has(texel, FILLED) ? alpha : 0.0);
}

#elif KIND == CHART

vec4 paint(uvec2 texel, float height) {
  vec2 shares = uintBitsToFloat(texel);
  float thickness = floor(1.5 * unit + 0.5);
  vec2 line = floor(shares * (height - thickness) + 0.5) + vec2(0, thickness);
  float rise = height - place.y;
  float cover = rise > line.x && rise < line.y ? 1.0 : 0.0;
  float fill = rise < line.y ? mix(0.08, 0.26, rise / height) : 0.0;
  float opacity = float(uint(strip.w) >> 24) / 255.0;
  float alpha = opacity > 0.0 ? cover * opacity : max(cover, fill);
  return vec4(mix(unpack(uint(strip.w)), neutral, 0.1), shares.y >= 0.0 ? alpha : 0.0);
}

#elif KIND == BARS

vec4 paint(uvec2 texel, float height) {
  float share = uintBitsToFloat(texel.x);
  return vec4(unpack(uint(strip.w)), share >= 0.0 ? 0.6 * clamp(max(share * height, 1.0) - place.y + 0.5, 0.0, 1.0) : 0.0);
}

#elif KIND == FRAMES

vec4 paint(uvec2 texel, float height) {
  float top = max(uintBitsToFloat(texel.x) * height, 2.0 * unit);
  float rise = height - place.y;
  bool is_border = has(texel, BEGINS) && !has(texel_at(1), BEGINS) && !has(texel_at(2), BEGINS);
  float alpha = rise > top - 1.5 * unit ? 0.95 : has(texel, ALERT) ? 0.45 : 0.3;
  if (has(texel, GAP) && is_on_stripe()) alpha *= 0.4;
  if (!has(texel, FILLED) || rise > top || is_border) alpha = 0.0;
  return vec4(has(texel, ALERT) ? warning : accent, alpha);
}

#elif KIND == TICKS

vec4 paint(uvec2 texel, float height) {
  if (!has(texel, FILLED)) texel = texel_at(-1);
  bool is_inside = abs(place.y - height / 2.0) < 0.4 * height;
  return vec4(texel.x != 0u ? unpack(texel.x) : accent, has(texel, FILLED) && is_inside ? 1.0 : 0.0);
}

#elif KIND == HEAT

vec4 paint(uvec2 texel, float height) {
  float share = uintBitsToFloat(texel.x);
  vec4 heat = vec4(mix(unpack(LEAST_HEAT_COLOR), unpack(MOST_HEAT_COLOR), share), 0.45);
  if (height - place.y < max(share * height, 1.0)) heat.a = 1.0;
  if (shows_matches) heat = vec4(mix(heat.rgb, neutral, 0.7), heat.a * 0.55);
  if (share < 0.0) heat = vec4(neutral, 0.18);
  if (strip.w != 0) heat = vec4(unpack(uint(strip.w)), max(share, 0.0));
  if (!has(texel, FILLED)) heat.a = 0.0;
  return has(texel, MATCH) ? vec4(unpack(MATCH_COLOR), 1) : heat;
}

#elif KIND == STATES

vec4 paint(uvec2 texel, float height) {
  float top = texel.x == RUNNING ? 1.0 : texel.x == SUSPENDED ? 0.5 : 0.8;
  float alpha = has(texel, FILLED) && height - place.y < top * height ? 1.0 : 0.0;
  return texel.x == RUNNING ? vec4(danger, alpha) : texel.x == SUSPENDED ? vec4(danger, 0.45 * alpha) : vec4(accent, alpha);
}

#else

vec4 paint(uvec2 texel, float height) {
  if (place.y < float(texel.x)) return vec4(strip.w != 0 ? unpack(uint(strip.w)) : danger, 1);
  if (has(texel, OVERHEAD) && place.y > unit && place.y < 5.0 * unit) return vec4(neutral, 1);
  return vec4(strip.w != 0 ? unpack(uint(strip.w)) : danger, !has(texel, GAP) ? 0.0 : is_on_stripe() ? 0.35 : 0.12);
}

#endif

void main() {
  color = paint(texel_at(0), float(strip.y));
}
