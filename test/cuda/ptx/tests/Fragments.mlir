// Matrix products that say nothing about lanes or registers. MLIR's NVGPU lowering chooses the
// fragment layouts, so they come from a reading of the PTX ISA other than the interpreter's.
// Each kernel is for one warp, and adds the product of a and b to c.

#product = {
  indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
                   affine_map<(m, n, k) -> (m, n)>],
  iterator_types = ["parallel", "parallel", "reduction"]
}
#transposed = affine_map<(k, n) -> (n, k)>
!half = memref<16x16xf16, #gpu.address_space<workgroup>>
!single = memref<16x8xf32, #gpu.address_space<workgroup>>

gpu.module @fragments {
  memref.global "private" @halfA : !half = uninitialized {alignment = 16}
  memref.global "private" @halfB : !half = uninitialized {alignment = 16}
  memref.global "private" @singleA : !single = uninitialized {alignment = 16}
  memref.global "private" @singleB : !single = uninitialized {alignment = 16}

  func.func private @stageHalves(%from: memref<16x16xf16>, %to: !half) {
    affine.for %row = 0 to 16 {
      affine.for %column = 0 to 16 {
        %element = affine.load %from[%row, %column] : memref<16x16xf16>
        affine.store %element, %to[%row, %column] : !half
      }
    }
    return
  }

  func.func private @stageSingles(%from: memref<16x8xf32>, %to: !single) {
    affine.for %row = 0 to 16 {
      affine.for %column = 0 to 8 {
        %element = affine.load %from[%row, %column] : memref<16x8xf32>
        affine.store %element, %to[%row, %column] : !single
      }
    }
    return
  }

  // Makes three products, of which the first uses the first 8 columns of b, the second its first 8
  // rows as columns, and the third only the first half of the first one's depth.
  gpu.func @halves(%a: memref<16x16xf16>, %b: memref<16x16xf16>, %c: memref<48x8xf32>) kernel {
    %0 = arith.constant 0 : index
    %16 = arith.constant 16 : index
    %32 = arith.constant 32 : index
    %padding = arith.constant 0.0 : f16
    %widePadding = arith.constant 0.0 : f32
    %tileA = memref.get_global @halfA : !half
    %tileB = memref.get_global @halfB : !half
    %thread = gpu.thread_id x
    %isFirst = arith.cmpi eq, %thread, %0 : index
    scf.if %isFirst {
      func.call @stageHalves(%a, %tileA) : (memref<16x16xf16>, !half) -> ()
      func.call @stageHalves(%b, %tileB) : (memref<16x16xf16>, !half) -> ()
    }
    gpu.barrier

    %left = vector.transfer_read %tileA[%0, %0], %padding {in_bounds = [true, true]}
        : !half, vector<16x16xf16>
    %columns = vector.transfer_read %tileB[%0, %0], %padding
        {in_bounds = [true, true], permutation_map = #transposed} : !half, vector<8x16xf16>
    %start0 = vector.transfer_read %c[%0, %0], %widePadding {in_bounds = [true, true]}
        : memref<48x8xf32>, vector<16x8xf32>
    %sum0 = vector.contract #product %left, %columns, %start0
        : vector<16x16xf16>, vector<8x16xf16> into vector<16x8xf32>
    vector.transfer_write %sum0, %c[%0, %0] {in_bounds = [true, true]}
        : vector<16x8xf32>, memref<48x8xf32>

    %rows = vector.transfer_read %tileB[%0, %0], %padding {in_bounds = [true, true]}
        : !half, vector<8x16xf16>
    %start1 = vector.transfer_read %c[%16, %0], %widePadding {in_bounds = [true, true]}
        : memref<48x8xf32>, vector<16x8xf32>
    %sum1 = vector.contract #product %left, %rows, %start1
        : vector<16x16xf16>, vector<8x16xf16> into vector<16x8xf32>
    vector.transfer_write %sum1, %c[%16, %0] {in_bounds = [true, true]}
        : vector<16x8xf32>, memref<48x8xf32>

    %shortLeft = vector.transfer_read %tileA[%0, %0], %padding {in_bounds = [true, true]}
        : !half, vector<16x8xf16>
    %shortColumns = vector.transfer_read %tileB[%0, %0], %padding
        {in_bounds = [true, true], permutation_map = #transposed} : !half, vector<8x8xf16>
    %start2 = vector.transfer_read %c[%32, %0], %widePadding {in_bounds = [true, true]}
        : memref<48x8xf32>, vector<16x8xf32>
    %sum2 = vector.contract #product %shortLeft, %shortColumns, %start2
        : vector<16x8xf16>, vector<8x8xf16> into vector<16x8xf32>
    vector.transfer_write %sum2, %c[%32, %0] {in_bounds = [true, true]}
        : vector<16x8xf32>, memref<48x8xf32>
    gpu.return
  }

  // Uses the first 8 rows of b as columns.
  gpu.func @singles(%a: memref<16x8xf32>, %b: memref<16x8xf32>, %c: memref<16x8xf32>) kernel {
    %0 = arith.constant 0 : index
    %padding = arith.constant 0.0 : f32
    %tileA = memref.get_global @singleA : !single
    %tileB = memref.get_global @singleB : !single
    %thread = gpu.thread_id x
    %isFirst = arith.cmpi eq, %thread, %0 : index
    scf.if %isFirst {
      func.call @stageSingles(%a, %tileA) : (memref<16x8xf32>, !single) -> ()
      func.call @stageSingles(%b, %tileB) : (memref<16x8xf32>, !single) -> ()
    }
    gpu.barrier

    %left = vector.transfer_read %tileA[%0, %0], %padding {in_bounds = [true, true]}
        : !single, vector<16x8xf32>
    %rows = vector.transfer_read %tileB[%0, %0], %padding {in_bounds = [true, true]}
        : !single, vector<8x8xf32>
    %start = vector.transfer_read %c[%0, %0], %padding {in_bounds = [true, true]}
        : memref<16x8xf32>, vector<16x8xf32>
    %sum = vector.contract #product %left, %rows, %start
        : vector<16x8xf32>, vector<8x8xf32> into vector<16x8xf32>
    vector.transfer_write %sum, %c[%0, %0] {in_bounds = [true, true]}
        : vector<16x8xf32>, memref<16x8xf32>
    gpu.return
  }
}
