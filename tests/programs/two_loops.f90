! As two_loops.c, with the uneven loop in a routine that the region calls.
subroutine burn(amount)
  integer :: amount, i
  real(8), volatile :: x
  x = 1
  do i = 1, amount
    x = x * 1.0000001d0 + 1d-9
  end do
end subroutine

subroutine uneven()
  integer :: i
  !$omp do
  do i = 1, 10
    if (i > 5) call burn(6000000)
  end do
end subroutine

program two_loops
  integer :: step
  do step = 1, 4
    !$omp parallel num_threads(2)
    call uneven()
    !$omp end parallel
  end do
end program
