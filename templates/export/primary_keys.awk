function number(count, value) { while (count--) value = value * 256 + byte[at++]; return value + 0 };
{ for (i = 1; i <= NF; i++) byte[size++] = $i };
END { for (at = 0; at < size; at += span) {
  tag = number(1); span = number(tag < 192 ? 2 ^ (tag % 4) : 1);
  if (tag >= 192 && span >= 192) span = span == 255 ? number(4) : span < 224 ? (span - 192) * 256 + number(1) + 192 : size;
  tag = tag >= 192 ? tag - 192 : tag % 4 < 3 ? int(tag / 4) - 32 : 0;
  if (tag !~ /^(2|6|12|13|14|17)$/ || at + span > size) { print "unreadable"; exit };
  if (tag != 6) continue;
  printf "\\0231\\0%o\\0%o", span / 256, span % 256;
  for (i = at; i < at + span; i++) printf "\\0%o", byte[i];
  print "" } }
