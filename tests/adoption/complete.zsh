# zsh -f complete.zsh FOLDER TEXT prints what a tab after TEXT makes of it, with the completions in FOLDER.
zmodload zsh/zpty
zpty shell zsh -fi
zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -uD; bindkey -e"
zpty -w shell 'show() { print -r -- "<$BUFFER>" >completed; exit }; zle -N show; bindkey ^T show; print re""ady'
zpty -r shell text '*ready*'
zpty -wn shell "$2"$'\t\C-t'
while zpty -r shell text; do :; done
cat completed
