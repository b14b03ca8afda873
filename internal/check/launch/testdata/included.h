// wavecheck: grid=1 block=1
__global__ void included() {}
