#!/bin/sh
# Draws every PNG here from icon.svg. Needs rsvg-convert (Debian: librsvg2-bin).
set -eu
cd "$(dirname "$0")"

# The margin that macOS asks for would waste a third of a tray icon.
tight() { sed 's/viewBox="[^"]*"/viewBox="100 100 824 824"/' icon.svg; }
waiting() { tight | sed 's|</svg>|<circle cx="784" cy="240" r="140" fill="#ffb224"/></svg>|'; }
glyph() { sed -e 's/viewBox="[^"]*"/viewBox="202 198 620 620"/' -e '/<rect/d' -e 's/#fff/#000/' icon.svg; }

rsvg-convert -w 1024 icon.svg >icon.png
tight | rsvg-convert -w 128 >window.png
for size in 16: 32:@2x 48:@3x; do
  tight | rsvg-convert -w "${size%:*}" >"tray${size#*:}.png"
  waiting | rsvg-convert -w "${size%:*}" >"tray-waiting${size#*:}.png"
  glyph | rsvg-convert -w "${size%:*}" >"trayTemplate${size#*:}.png"
done
