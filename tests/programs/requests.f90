! What requests.select asks for is found by these line numbers.
subroutine advance(step)
  integer :: step
  if (step == 3) return
  print '(a)', 'step'
end subroutine

program main
  integer :: step
  do step = 1, 3
    call advance(step)
    if (step == 2) cycle
    print '(i0)', step
  end do
  if (step == 4) stop
end program
