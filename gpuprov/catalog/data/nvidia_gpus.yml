# NVIDIA's GPUs by compute capability. A target's first driver is taken to be that of its first toolkit.
# `first_drivers` has the cards that came later, under the first branch that lists each: by the id lists of
# Debian's nvidia-detect, and by README.md and g_nv_name_released.h of NVIDIA/open-gpu-kernel-modules.
# 2685 is under 550, since of 535's regular releases only 535.154.05 lists it.
# No list was found for 430, 455 or 510. They have the cards that they may have been the first to drive.
# cuDNN 9.11 dropped Maxwell, Pascal and Volta (immich-app/immich#23110, JuliaGPU/CUDA.jl#2890).
targets:
  sm_20:
    vendor: nvidia
    family: Fermi
    drivers: ..390
    flavour: proprietary
    evidence: &nvidia "JuliaGPU/CUDA.jl compatibility table; ids from pci.ids"
    ids: 06c0 06c4 06ca 06cb 06cd 06d0 06d1 06d2 06d8 06d9 06da 06dc 06dd 06de 06df 0dc0 0dc4 0dc5 0dc6 0dcd
      0dce 0dd1 0dd2 0dd3 0dd6 0dd8 0dda 0de0 0de1 0de2 0de3 0de4 0de5 0de7 0de8 0de9 0dea 0deb 0dec 0ded 0dee
      0def 0df0 0df1 0df2 0df3 0df4 0df5 0df6 0df7 0df8 0df9 0dfa 0dfc 0e22 0e23 0e24 0e30 0e31 0e3a 0e3b 0f00
      0f01 0f02 0f03 0f06 1040 1042 1045 1048 1049 104a 104b 104c 104d 1050 1051 1052 1054 1055 1056 1057 1058
      1059 105a 105b 107c 107d 1080 1081 1082 1084 1086 1087 1088 1089 108b 108e 1091 1094 1096 109a 109b 1140
      1200 1201 1202 1203 1205 1206 1207 1208 1210 1211 1212 1213 1241 1243 1244 1245 1246 1247 1248 1249 124b
      124d 1251
  sm_30:
    vendor: nvidia
    family: Kepler
    drivers: ..470
    cudnn: ..8.7
    flavour: proprietary
    evidence: *nvidia
    support:
      - {releases: ..10.2, level: supported}
    cards: {0fc6: GTX 650, 0fc8: GT 740, 1180: GTX 680, 1182: GTX 760 Ti, 1183: GTX 660 Ti, 1184: GTX 770,
      1186: GTX 660 Ti, 1187: GTX 760, 1188: GTX 690, 1189: GTX 670, 118f: K10, 1191: GTX 760, 1194: K8,
      1195: GTX 660, 11c0: GTX 660, 11c2: GTX 650 Ti, 11c5: GT 740, 11c6: GTX 650 Ti, 11cb: GT 740}
    ids: 0fc0 0fc1 0fc2 0fc4 0fc5 0fc9 0fcb 0fcc 0fcd 0fce 0fcf 0fd0 0fd1 0fd2 0fd3 0fd4 0fd5 0fd6 0fd7 0fd8
      0fd9 0fda 0fdb 0fdc 0fdd 0fde 0fdf 0fe0 0fe1 0fe2 0fe3 0fe4 0fe5 0fe6 0fe7 0fe8 0fe9 0fea 0fec 0fed 0fee
      0fef 0ff0 0ff1 0ff2 0ff3 0ff5 0ff6 0ff7 0ff8 0ff9 0ffa 0ffb 0ffc 0ffd 0ffe 0fff 1185 118a 118b 118c 118d
      118e 1193 1198 1199 119a 119d 119e 119f 11a0 11a1 11a2 11a3 11a4 11a5 11a7 11a8 11a9 11aa 11ac 11af 11b0
      11b1 11b4 11b6 11b7 11b8 11b9 11ba 11bb 11bc 11bd 11be 11bf 11c1 11c3 11c4 11c7 11c8 11d0 11d1 11d2 11d3
      11e0 11e1 11e2 11e3 11e7 11fa 11fc 11ff
  sm_35:
    vendor: nvidia
    family: Kepler
    drivers: ..470
    cudnn: ..8.7
    flavour: proprietary
    evidence: *nvidia
    support:
      - {releases: ..11.8, level: supported}
    cards: {1004: GTX 780, 1007: GTX 780, 1008: GTX 780 Ti, 100a: GTX 780 Ti, 101f: K20, 1021: K20X,
      1023: K40, 1024: K40, 1281: GT 710, 1282: GT 640, 1284: GT 630, 1286: GT 720, 1287: GT 730,
      1288: GT 720, 1289: GT 710, 128b: GT 710}
    ids: 1001 1003 1005 100c 101e 1020 1022 1026 1027 1028 1029 102a 102e 102f 103a 103c 103f 1280 1283 1285
      128a 128c 1290 1291 1292 1293 1294 1295 1296 1298 1299 129a 12a0 12ad 12ae 12af 12b0 12b1 12b9 12ba 130b
  sm_37:
    vendor: nvidia
    family: Kepler
    drivers: ..470
    cudnn: ..8.7
    flavour: proprietary
    evidence: *nvidia
    support:
      - {releases: ..11.8, level: supported}
    cards: {102d: K80}
  sm_50:
    vendor: nvidia
    family: Maxwell
    drivers: ..580
    cudnn: ..9.10
    flavour: proprietary
    evidence: *nvidia
    support:
      - {releases: ..12.9, level: supported}
    cards: {1380: GTX 750 Ti, 139d: GTX 750 Ti, 13bd: M10}
    ids: 1340 1341 1344 1346 1347 1348 1349 134b 134d 134e 134f 137a 137b 137d 1381 1382 1389 1390 1391 1392
      1393 1398 1399 139a 139b 139c 13b0 13b1 13b2 13b3 13b4 13b6 13b9 13ba 13bb 13bc 174d 174e 1789 179c
  sm_52:
    vendor: nvidia
    family: Maxwell
    drivers: ..580
    cudnn: ..9.10
    flavour: proprietary
    evidence: *nvidia
    support:
      - {releases: ..12.9, level: supported}
    cards: {13c0: GTX 980, 13c2: GTX 970, 13f2: M60, 13f3: M6, 1401: GTX 960, 1402: GTX 950, 1407: GTX 750,
      1431: M4, 17c2: GTX TITAN X, 17c8: GTX 980 Ti, 17fd: M40}
    ids: 13ad 13ae 13be 13bf 13c1 13c3 13c4 13d7 13d8 13d9 13da 13e4 13e7 13f0 13f1 13f8 13f9 13fa 13fb 1404
      1406 1427 1430 1436 1613 1617 1618 1619 161a 1667 1676 17f0 17f1
  sm_60:
    vendor: nvidia
    family: Pascal
    drivers: ..580
    cudnn: ..9.10
    flavour: proprietary
    evidence: *nvidia
    support:
      - {releases: ..12.9, level: supported}
    cards: {15f7: P100, 15f8: P100, 15f9: P100, 15fc: P100}
    ids: 15c2 15f0 15f1 15fa 15fb 15ff 1725 172e 172f
  sm_61:
    vendor: nvidia
    family: Pascal
    drivers: ..580
    cudnn: ..9.10
    flavour: proprietary
    evidence: *nvidia
    support:
      - {releases: ..12.9, level: supported}
    cards: {1b00: TITAN X Pascal, 1b01: GTX 1080 Ti, 1b02: TITAN Xp, 1b06: GTX 1080 Ti, 1b30: P6000,
      1b38: P40, 1b39: P10, 1b80: GTX 1080, 1b81: GTX 1070, 1b82: GTX 1070 Ti, 1b83: GTX 1060, 1b84: GTX 1060,
      1bb0: P5000, 1bb1: P4000, 1bb3: P4, 1bb4: P6, 1c02: GTX 1060, 1c03: GTX 1060, 1c04: GTX 1060,
      1c06: GTX 1060, 1c30: P2000, 1c81: GTX 1050, 1c82: GTX 1050 Ti, 1c83: GTX 1050, 1cb1: P1000,
      1cfa: P2000, 1cfb: P1000, 1d01: GT 1030, 1d02: GT 1010}
    ids: 1b04 1b07 1b70 1b78 1b87 1ba0 1ba1 1ba2 1ba9 1baa 1bad 1bb5 1bb6 1bb7 1bb8 1bb9 1bbb 1bc7 1be0 1be1
      1c00 1c01 1c07 1c09 1c20 1c21 1c22 1c23 1c2d 1c31 1c35 1c36 1c60 1c61 1c62 1c70 1c8c 1c8d 1c8e 1c8f 1c90
      1c91 1c92 1c94 1c96 1ca7 1ca8 1caa 1cb2 1cb3 1cb6 1cba 1cbb 1cbc 1cbd 1ccc 1ccd 1d10 1d11 1d12 1d13 1d16
      1d33 1d34 1d52 1d56
    first_drivers:
      430: 1c94 1c96 1cfa 1cfb 1d16
      455: 1d02
  sm_70:
    vendor: nvidia
    family: Volta
    drivers: ..580
    cudnn: ..9.10
    flavour: proprietary
    evidence: *nvidia
    support:
      - {releases: ..12.9, level: supported}
    cards: {1d81: TITAN V, 1db1: V100, 1db2: V100, 1db3: V100, 1db4: V100, 1db5: V100, 1db6: V100, 1db7: V100,
      1db8: V100, 1df5: V100, 1df6: V100S}
    ids: 1d83 1d84 1db0 1dba 1dbd 1dbe 1dc1 1df0 1df2 1df4
    first_drivers:
      430: 1df0 1df2 1df6
  sm_75:
    vendor: nvidia
    family: Turing
    drivers: 410..
    evidence: *nvidia
    support:
      - {releases: 10.0.., level: supported}
    cards: {1e02: TITAN RTX, 1e03: RTX 2080 Ti, 1e04: RTX 2080 Ti, 1e07: RTX 2080 Ti, 1e30: RTX 6000,
      1e35: T10, 1e36: RTX 6000, 1e37: T10, 1e38: T40, 1e78: RTX 6000, 1e81: RTX 2080 SUPER, 1e82: RTX 2080,
      1e84: RTX 2070 SUPER, 1e87: RTX 2080, 1e89: RTX 2060, 1eb0: RTX 5000, 1eb1: RTX 4000, 1eb8: T4,
      1ec2: RTX 2070 SUPER, 1ec7: RTX 2070 SUPER, 1f02: RTX 2070, 1f03: RTX 2060, 1f06: RTX 2060 SUPER,
      1f07: RTX 2070, 1f08: RTX 2060, 1f09: GTX 1660 SUPER, 1f0a: GTX 1650, 1f42: RTX 2060 SUPER,
      1f47: RTX 2060 SUPER, 1f82: GTX 1650, 1f83: GTX 1630, 2182: GTX 1660 Ti, 2184: GTX 1660,
      2187: GTX 1650 SUPER, 2188: GTX 1650, 21c4: GTX 1660 SUPER}
    ids: 1e09 1e2d 1e2e 1e3c 1e3d 1e3e 1e90 1e91 1e93 1eab 1eae 1eb4 1eb5 1eb6 1eb9 1eba 1ebe 1ed0 1ed1 1ed3
      1ef5 1f04 1f0b 1f10 1f11 1f12 1f14 1f15 1f2e 1f36 1f50 1f51 1f54 1f55 1f76 1f81 1f91 1f92 1f94 1f95 1f96
      1f97 1f98 1f99 1f9c 1f9d 1f9f 1fa0 1fa1 1fae 1fb0 1fb1 1fb2 1fb6 1fb7 1fb8 1fb9 1fba 1fbb 1fbc 1fbf 1fd9
      1fdd 1ff0 1ff2 1ff9 2183 2186 2189 2191 2192 21ae 21bf 21c2 21c3 21d1
    first_drivers:
      430: 1e78 1e81 1e84 1e89 1e91 1e93 1ec2 1ec7 1ed1 1ed3 1ef5 1f06 1f09 1f0a 1f12 1f14 1f15 1f42 1f47 1f54
        1f55 1f76 1f95 1f99 1ff9 2187 2188 2192 21c4
      450: 1e36 1f97 1f98 1f9c 1fb0 1fbb
      455: 1e09 1f0b 1f9d 1fb1 1fb2 1fba 1fbc 1fdd 2189
      470: 1eb4 1f03 1f9f 1fa0 1fb6 1fb7 1ff0 1ff2
      510: 1e37
      515: 1f83
      535: 1eb9
  sm_80:
    vendor: nvidia
    family: Ampere
    drivers: 450..
    evidence: *nvidia
    support:
      - {releases: 11.0.., level: supported}
    cards: {20b0: A100, 20b1: A100, 20b2: A100, 20b3: A100, 20b5: A100, 20b7: A30, 20bd: A800, 20f0: A100,
      20f1: A100, 20f2: A100, 20f3: A800, 20f5: A800, 20f6: A800}
    ids: 2080 2081 2082 20b4 20b6 20b8 20b9 20bb 20be 20bf 20c0 20c2 20fd 20fe 20ff
    first_drivers:
      455: 20b6 20b7
      470: 20b3 20b5 20f0 20f2
      515: 20f3 20f5 20f6
      535: 20bd 20fd
  sm_86:
    vendor: nvidia
    family: Ampere
    drivers: 455..
    evidence: *nvidia
    support:
      - {releases: 11.1.., level: supported}
    cards: {2203: RTX 3090 Ti, 2204: RTX 3090, 2205: RTX 3080 Ti, 2206: RTX 3080, 2207: RTX 3070 Ti,
      2208: RTX 3080 Ti, 220a: RTX 3080, 2216: RTX 3080, 2230: RTX A6000, 2231: RTX A5000, 2232: RTX A4500,
      2233: RTX A5500, 2235: A40, 2236: A10, 2237: A10G, 2414: RTX 3060 Ti, 2482: RTX 3070 Ti, 2484: RTX 3070,
      2486: RTX 3060 Ti, 2487: RTX 3060, 2488: RTX 3070, 2489: RTX 3060 Ti, 248c: RTX 3070 Ti, 248d: RTX 3070,
      248e: RTX 3060 Ti, 24b0: RTX A4000, 24c7: RTX 3060, 24c8: RTX 3070, 24c9: RTX 3060 Ti, 2501: RTX 3060,
      2503: RTX 3060, 2504: RTX 3060, 2507: RTX 3050, 2509: RTX 3060, 2531: RTX A2000, 2544: RTX 3060,
      2571: RTX A2000, 2582: RTX 3050, 2583: RTX 3050, 2584: RTX 3050, 25a9: RTX 2050, 25ad: RTX 2050,
      25b0: RTX A1000, 25b6: "A2, A16", 25ed: RTX 2050}
    ids: 2200 220d 222b 222f 2238 223f 2420 2438 2460 2480 2483 248a 249c 249d 249f 24a0 24a4 24ac 24ad 24af
      24b1 24b6 24b7 24b8 24b9 24ba 24bb 24bf 24c0 24dc 24dd 24df 24e0 24fa 2505 2508 2520 2521 2523 252f 2560
      2561 2563 25a0 25a2 25a3 25a4 25a5 25a6 25a7 25aa 25ab 25ac 25af 25b2 25b5 25b8 25b9 25ba 25bb 25bc 25bd
      25e0 25e2 25e5 25ec 25f9 25fa 25fb
    first_drivers:
      470: 2203 220a 220d 2232 2414 2420 2438 2460 2487 248a 24a0 24b9 24ba 24bb 24e0 24fa 2507 2508 2531 2571
        25a6 25a7 25a9 25b6 25b9 25ba 25bb 25f9 25fa
      510: 2233 2238 24b1 25aa
      515: 2207 24c9 2521 2544 2582 25ab 25ac 25ad 25ec 25ed 25fb
      525: 24c7 25bc 25bd
      535: 2584
      550: 25b0 25b2
  sm_89:
    vendor: nvidia
    family: Ada
    drivers: 520..
    evidence: *nvidia
    support:
      - {releases: 11.8.., level: supported}
    cards: {2684: RTX 4090, 2685: RTX 4090, 2689: RTX 4070 Ti SUPER, 26b1: RTX 6000 Ada, 26b2: RTX 5000 Ada,
      26b5: L40, 26b7: L20, 26b8: L40G, 26b9: L40S, 26ba: L20, 26bb: L30, 26f5: L40, 2702: RTX 4080 SUPER,
      2703: RTX 4080 SUPER, 2704: RTX 4080, 2705: RTX 4070 Ti SUPER, 2709: RTX 4070, 2782: RTX 4070 Ti,
      2783: RTX 4070 SUPER, 2786: RTX 4070, 2788: RTX 4060 Ti, 27b2: RTX 4000 Ada, 27b6: L2, 27b7: L16,
      27b8: L4, 2803: RTX 4060 Ti, 2805: RTX 4060 Ti, 2808: RTX 4060, 2882: RTX 4060}
    ids: 2681 26af 26b3 2717 2730 2757 2770 2785 27a0 27b0 27b1 27ba 27bb 27e0 27fa 27fb 2820 2822 2838 2860
      2878 28a0 28a1 28a3 28b0 28b8 28b9 28ba 28bb 28e0 28e1 28e3 28f8
    first_drivers:
      525: 26b1 26b5 26b8 2704 2717 2730 2757 2770 2782 2786 27a0 27b0 27b8 27ba 27bb 27e0 2803 2805 2820 2838
        2860 2882 28a0 28a1 28b8 28e0 28e1 28f8
      535: 26b2 26b3 26b9 26ba 27b1 27b2 27b6 27fb 28b9 28ba 28bb
      550: 2685 2702 2705 2709 2783 2788 2808 2822 28a3 28b0 28e3
      555: 2689
  sm_90:
    vendor: nvidia
    family: Hopper
    drivers: 520..
    evidence: *nvidia
    support:
      - {releases: 11.8.., level: supported}
    cards: {230c: H20, 230e: H20, 2313: H100, 2322: H800, 2324: H800, 2329: H20, 232c: H20, 2330: H100,
      2331: H100, 2335: H200, 2336: H100, 2337: H100, 2338: H100, 2339: H100, 233b: H200, 233d: H100,
      2342: GH200, 2348: GH200, 237e: H100}
    ids: 2302 2321 2328 233a 2343 2345 237f 23b0 23f0
    first_drivers:
      525: 2322 2324 2330 2336 2339
      535: 2321 2329 232c 233a 2342
      550: 2335
      565: 233b 2348
      570: 230e
  sm_100:
    vendor: nvidia
    family: Blackwell
    bridged: true
    drivers: 570..
    flavour: open
    evidence: *nvidia
    support:
      - {releases: 12.8.., level: supported}
    cards: {2901: B200, 29bc: B100}
    ids: 2900 2909 2920 2924 2925 293d 2940 2941 297e 2980 29bb 29c0 29f1
    first_drivers:
      580: 29bb
  sm_103:
    vendor: nvidia
    family: Blackwell
    bridged: true
    drivers: 575..
    flavour: open
    evidence: *nvidia
    support:
      - {releases: 12.9.., level: supported}
    cards: {3182: B300, 31a1: GB300, 31c2: GB300, 31c3: GB300}
    ids: 3180 31c0 31fe 3200 3224 323e 3340
    first_drivers:
      580: 3182 31c2
  sm_107:
    vendor: nvidia
    family: Rubin
    drivers: 615..
    flavour: open
    cudnn: 9.26..
    unconfirmed: drivers
    evidence: pytorch/pytorch pull 196560; ids from pci.ids and kubevirt/kubevirt pull 19070
    support:
      - {releases: 13.4.., level: works, why: NVIDIA calls it a developer preview}
    cards: {3041: Rubin}
    ids: 3000 3021 3040 307f 30c0
  sm_120:
    vendor: nvidia
    family: Blackwell
    drivers: 570..
    flavour: open
    evidence: *nvidia
    support:
      - {releases: 12.8.., level: supported}
    cards: {2b85: RTX 5090, 2b87: RTX 5090, 2b8c: RTX 5090, 2bb1: RTX PRO 6000, 2bb3: RTX PRO 5000,
      2bb5: RTX PRO 6000, 2c02: RTX 5080, 2c05: RTX 5070 Ti, 2c31: RTX PRO 4500, 2c33: RTX PRO 4000,
      2c34: RTX PRO 4000, 2c3a: RTX PRO 4500, 2d04: RTX 5060 Ti, 2d05: RTX 5060, 2d30: RTX PRO 2000,
      2d83: RTX 5050, 2f04: RTX 5070, 2f06: RTX 5060}
    ids: 2bb2 2bb4 2bb9 2bbc 2c18 2c19 2c38 2c39 2c58 2c59 2c77 2c79 2d18 2d19 2d39 2d58 2d59 2d79 2d98 2db8
      2db9 2dd8 2df9 2f18 2f38 2f58
    first_drivers:
      575: 2bb5
      580: 2bb2 2bb9 2bbc 2c3a 2c77
