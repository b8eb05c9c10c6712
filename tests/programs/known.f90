! step is called once by setup and 20 times by solve, and computes for 10 ms.
subroutine step()
  real :: start, now
  real, volatile :: total
  integer :: i
  total = 0
  call cpu_time(start)
  now = start
  do while (now - start < 0.01)
    do i = 1, 100000
      total = total + 1
    end do
    call cpu_time(now)
  end do
end subroutine

subroutine setup()
  call step()
end subroutine

subroutine solve()
  integer :: i
  do i = 1, 20
    call step()
  end do
end subroutine

program known
  call setup()
  call solve()
end program
