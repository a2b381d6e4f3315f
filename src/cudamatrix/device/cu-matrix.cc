#include "cudamatrix/cu-matrix.h"

#include "cudamatrix/device/backend.h"

namespace doppio {

CuMatrix::CuMatrix(const Matrix& host, int32_t sequences)
    : CuMatrix(sequences > 0 ? Shape{host.rows() / sequences, sequences, host.cols()}
                             : Shape{1, host.rows(), host.cols()}) {
  Upload(host, View());
}

CuSubMatrix CuMatrix::Resize(Shape shape) {
  values_.Reserve(shape.size());
  shape_ = shape;
  return View();
}

void Upload(MatrixView<const float> host, CuSubMatrix device) {
  if (!device.empty()) cudamatrix::ActiveBackend().Upload(host, device);
}

void Download(ConstCuSubMatrix device, MatrixView<float> host) {
  if (!host.empty()) cudamatrix::ActiveBackend().Download(device, host);
}

void Upload(const Matrix& host, CuSubMatrix device) { Upload({host.data(), device.shape()}, device); }

Matrix Download(ConstCuSubMatrix device) {
  Matrix host(static_cast<int32_t>(device.rows()), device.cols());
  Download(device, {host.data(), device.shape()});
  return host;
}

}  // namespace doppio
