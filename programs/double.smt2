; The second counter grows twice as fast as the first, so it is never behind.
;
; safety => holds

(set-logic HORN)
(declare-fun loop (Int Int) Bool)
(assert (loop 0 0))
(assert (forall ((i Int) (j Int)) (=> (loop i j) (loop (+ i 1) (+ j 2)))))
(assert (forall ((i Int) (j Int)) (=> (loop i j) (>= j i))))
(check-sat)
