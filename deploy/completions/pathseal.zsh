#compdef pathseal pathseald pathseal-gateway
# The programs list what may come next. With nothing to offer, file names complete.
local -a offers=(${(f)"$($words[1] --complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
compadd -a offers || _files
