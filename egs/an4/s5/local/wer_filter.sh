#!/usr/bin/env bash
# Maps OH to O in "key word ..." lines. The two have one pronunciation and one language model cost, so a decoder's choice
# between them is arbitrary.
exec awk '{ for (i = 2; i <= NF; i++) if ($i == "OH") $i = "O"; print }'
