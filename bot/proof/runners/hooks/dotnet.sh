# A logger on the command line replaces the one in VSTestLogger, so add that again.
case " $* " in
*trx*) ;;
" test "*"--logger"* | " test "*"-l "* | " test "*"-l:"*) shift && set -- test --logger trx "$@" ;;
esac
