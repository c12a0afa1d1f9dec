# A patch without what depends on where it lands: its statistics, blob IDs and line numbers.
# "git apply --recount" still applies it, because each hunk fits only one place.
/^---$/,/^$/{/^ /d}
/^index [0-9a-f]*\.\./d
s/^@@ -0,0 .*/@@ -0,0 +1 @@/
s/^@@ -[1-9].*/@@ -2 +2 @@/
