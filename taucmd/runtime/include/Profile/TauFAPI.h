! /* clang-format off */
! The groups of TAU, for Fortran in fixed and in free form.
      integer TAU_DEFAULT
      parameter (TAU_DEFAULT = -1)
      integer TAU_MESSAGE
      parameter (TAU_MESSAGE = ishft(1, 0))
      integer TAU_PETE
      parameter (TAU_PETE = ishft(1, 1))
      integer TAU_VIZ
      parameter (TAU_VIZ = ishft(1, 2))
      integer TAU_ASSIGN
      parameter (TAU_ASSIGN = ishft(1, 3))
      integer TAU_IO
      parameter (TAU_IO = ishft(1, 4))
      integer TAU_FIELD
      parameter (TAU_FIELD = ishft(1, 5))
      integer TAU_LAYOUT
      parameter (TAU_LAYOUT = ishft(1, 6))
      integer TAU_SPARSE
      parameter (TAU_SPARSE = ishft(1, 7))
      integer TAU_DOMAINMAP
      parameter (TAU_DOMAINMAP = ishft(1, 8))
      integer TAU_UTILITY
      parameter (TAU_UTILITY = ishft(1, 9))
      integer TAU_REGION
      parameter (TAU_REGION = ishft(1, 10))
      integer TAU_PARTICLE
      parameter (TAU_PARTICLE = ishft(1, 11))
      integer TAU_MESHES
      parameter (TAU_MESHES = ishft(1, 12))
      integer TAU_SUBFIELD
      parameter (TAU_SUBFIELD = ishft(1, 13))
      integer TAU_COMMUNICATION
      parameter (TAU_COMMUNICATION = ishft(1, 14))
      integer TAU_DESCRIPTOR_OVERHEAD
      parameter (TAU_DESCRIPTOR_OVERHEAD = ishft(1, 15))
      integer TAU_BLITZ
      parameter (TAU_BLITZ = ishft(1, 16))
      integer TAU_HPCXX
      parameter (TAU_HPCXX = ishft(1, 17))
      integer TAU_PYTHON
      parameter (TAU_PYTHON = ishft(1, 18))
      integer TAU_KOKKOS
      parameter (TAU_KOKKOS = ishft(1, 19))
      integer TAU_FFT
      parameter (TAU_FFT = ishft(1, 20))
      integer TAU_ACLMPL
      parameter (TAU_ACLMPL = ishft(1, 21))
      integer TAU_PAWS1
      parameter (TAU_PAWS1 = ishft(1, 22))
      integer TAU_PAWS2
      parameter (TAU_PAWS2 = ishft(1, 23))
      integer TAU_PAWS3
      parameter (TAU_PAWS3 = ishft(1, 24))
      integer TAU_USER4
      parameter (TAU_USER4 = ishft(1, 27))
      integer TAU_USER3
      parameter (TAU_USER3 = ishft(1, 28))
      integer TAU_USER2
      parameter (TAU_USER2 = ishft(1, 29))
      integer TAU_USER1
      parameter (TAU_USER1 = ishft(1, 30))
      integer TAU_USER
      parameter (TAU_USER = ishft(1, 31))
