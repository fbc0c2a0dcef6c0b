# The programs list what may come next. With nothing to offer, file names complete.
function __pathseal_offers
    set -l words (commandline -opc)
    set -l last (commandline -ct)
    $words[1] --complete $words[2..] "$last" 2>/dev/null
end
for program in pathseal pathseald pathseal-gateway
    complete -c $program -n 'count (__pathseal_offers) >/dev/null' -f -a '(__pathseal_offers)'
end
