! As sick.c, in Fortran.
module cases
  implicit none
  integer :: side = 2048
  real(8), allocatable :: grid(:, :)
  real(8) :: a(1024) = 1, total
contains
  subroutine rows()
    integer :: i, j
    do i = 1, side
      do j = 1, side  ! rows
#ifdef CURED
        grid(j, i) = grid(j, i) + 1
#else
        grid(i, j) = grid(i, j) + 1
#endif
      end do
      total = total + grid(i, i)
    end do
  end subroutine

  subroutine squares()
    integer :: i
    real(8) :: partial
    partial = 0
    do i = 1, size(a)  ! squares
      partial = partial + a(i) * a(i)
    end do
    total = total + partial
  end subroutine
end module

program sick
  use cases
  implicit none
  character(20) :: name, text
  integer(8) :: done, wanted, i
  real(8) :: start, now
  call get_command_argument(1, name)
  call get_command_argument(2, text)
  wanted = 0
  if (text /= '') read (text, *) wanted
  if (name == 'rows') allocate (grid(side, side), source=1d0)
  call cpu_time(start)
  now = start
  done = 0
  do while (merge(done < wanted, now < start + 1, wanted > 0))
    if (name == 'rows') call rows()
    do i = 1, merge(0, 2000, name == 'rows')
      call squares()
    end do
    done = done + 1
    call cpu_time(now)
  end do
  print '(i0, 1x, f0.6)', done, now - start
end program
