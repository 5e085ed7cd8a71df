NR == FNR { rack[$1] = $2; next }
function rackOf(field) { return rack[substr(field, index(field, "ge[") + 3, index(field, ":") - index(field, "ge[") - 3)] }
/^[0-9]/ && rackOf($5) == rackOf($6) && rackOf($6) == rackOf($7) { count++ } END { print count + 0 }
