# The programs list what may come next.
function __pathseal_offers
    set -l words (commandline -opc)
    set -l last (commandline -ct)
    $words[1] --complete $words[2..] "$last" 2>/dev/null
end
for program in pathseal pathseald
    complete -c $program -a '(__pathseal_offers)'
end
