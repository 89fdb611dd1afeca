/* "assertion violated no_panic" is a run that fails: it sends on a closed channel or closes one
 * again, before every node that must finish has. The first panic settles how the run ends.
 */

bool panicked;
bool no_panic = true;

inline panic() {
  if
  :: !panicked ->
     panicked = true;
     no_panic = (@DONE@);
#ifndef FINISH
     assert(no_panic)
#endif
  :: else
  fi;
  false
}
