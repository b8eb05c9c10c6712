! Two modules have a `relax`. Directives are at lines 14, 23 and 25.
module grid
contains
  subroutine relax(a)
    real(8) :: a(100)
    a = sqrt(a)
  end subroutine
end module

module mesh
contains
  subroutine relax(a)
    real(8) :: a(100)
    !$omp parallel do
    do i = 1, 100
      a(i) = a(i) + i
    end do
  end subroutine

  subroutine smooth(a)
    real(8) :: a(100)

    !$omp parallel &
    !$omp shared(a)
    !$omp task
    a(2) = sin(a(1))
    !$omp end task
    !$omp end parallel
  end subroutine
end module

program names
  use grid, only: relax
  use mesh, only: smooth, other => relax
  real(8) :: a(100)
  call random_number(a)
  call relax(a)
  call other(a)
  call smooth(a)
  call finish()
  print *, sum(a)
contains
  subroutine finish()
    a(1) = exp(a(2))
  end subroutine
end program
