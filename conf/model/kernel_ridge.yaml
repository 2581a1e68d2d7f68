kind: fusion
blocks: ???
head: {kind: kernel_ridge, sharpness: 0.35, landmarks: 3000}
