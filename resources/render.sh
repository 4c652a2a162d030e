#!/bin/sh
# Draws every PNG here, and the page's icons, from icon.svg. Needs rsvg-convert (Debian: librsvg2-bin).
set -eu
cd "$(dirname "$0")"

# The margin that macOS asks for would waste a third of a tray icon.
tight() { sed 's/viewBox="[^"]*"/viewBox="100 100 824 824"/' icon.svg; }
waiting() { tight | sed 's|</svg>|<circle cx="784" cy="240" r="140" fill="#ffb224"/></svg>|'; }
glyph() { sed -e 's/viewBox="[^"]*"/viewBox="202 198 620 620"/' -e '/<rect/d' -e 's/#fff/#000/' icon.svg; }
# A phone cuts an icon to its own shape, so this one fills its square.
square() { sed -e 's/viewBox="[^"]*"/viewBox="32 32 960 960"/' -e 's/<rect [^f]*/<rect width="1024" height="1024" /' icon.svg; }

rsvg-convert -w 1024 icon.svg >icon.png
tight | rsvg-convert -w 128 >window.png
for size in 192 512; do tight | rsvg-convert -w "$size" >"../src/renderer/public/icon-$size.png"; done
square | rsvg-convert -w 512 >../src/renderer/public/icon-maskable.png
for size in 16: 32:@2x 48:@3x; do
  tight | rsvg-convert -w "${size%:*}" >"tray${size#*:}.png"
  waiting | rsvg-convert -w "${size%:*}" >"tray-waiting${size#*:}.png"
  glyph | rsvg-convert -w "${size%:*}" >"trayTemplate${size#*:}.png"
done
