"""Programs that say device="cuda"."""

import copy
import io
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import triton
from torch.utils.checkpoint import checkpoint
from triton.tools.tensor_descriptor import TensorDescriptor

import gpu_kernels as kernels
import tcemu
from test_launch import PTX


@pytest.fixture
def gpu():
    with tcemu.emulate("sm_100a", sms=4) as emulation:
        yield emulation


def doubled(source):
    assert source.is_cuda
    to = torch.empty_like(source, dtype=torch.float32)
    kernels.double[(triton.cdiv(source.numel(), 128),)](to, source.contiguous(), source.numel(), 128)
    return to


def test_ptx_on_views_of_cpu_tensors():
    module = tcemu.Device().load(PTX)
    source, result = torch.arange(96.0).reshape(8, 12), torch.zeros(2, 8)
    module["scale"].launch(result[1], source[:, 5], 48, 2, block=8)
    assert torch.equal(result[1], 2 * source[:, 5])

    tensor, box = (
        torch.arange(256).to(torch.bfloat16).reshape(4, 64),
        torch.empty(4, 32, dtype=torch.bfloat16),
    )
    tensor_map = module.device.tensor_map(tensor, box.shape)
    module["fetch"].launch(tensor_map, box)
    assert tcemu.decode(tensor_map, "tensormap")["type"] == "bf16"
    assert torch.equal(box[:2], tensor[2:, 8:40])


def test_the_device_describes_the_emulated_chip():
    before = torch.cuda.is_available, torch.Generator
    with tcemu.emulate("sm_100a", sms=4):
        assert torch.cuda.is_available()
        assert torch.cuda.get_device_capability() == (10, 0)
        assert torch.cuda.get_device_properties("cuda").multi_processor_count == 4
        with torch.cuda.device(0), torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda.current_stream().synchronize()
        tensor = torch.ones(1, device="cuda")
    assert (torch.cuda.is_available, torch.Generator) == before
    assert not tensor.is_cuda


def saved(tensor):
    file = io.BytesIO()
    torch.save(tensor, file)
    return io.BytesIO(file.getvalue())


ON_GPU = {
    "keyword": lambda: torch.ones(3, device="cuda"),
    "index": lambda: torch.tensor([1.0] * 3, device=0),
    "triton": lambda: torch.ones(3, device=triton.runtime.driver.active.get_active_torch_device()),
    "cuda": lambda: torch.ones(3).cuda(),
    "to": lambda: torch.ones(3, dtype=torch.int8).to("cuda:0", torch.float32, non_blocking=True),
    "to other": lambda: torch.ones(3).to(torch.zeros(1, device="cuda")),
    "as_tensor": lambda: torch.as_tensor(torch.ones(3), device="cuda"),
    "derived": lambda: torch.cat(torch.zeros(3, device="cuda").exp().half().split(1)).to(torch.float32),
    "like": lambda: torch.ones_like(torch.zeros(3, device="cuda")),
    "generator": lambda: torch.rand(3, device="cuda", generator=torch.Generator("cuda")) * 0 + 1,
    "pinned": lambda: torch.ones(3, pin_memory=True).pin_memory().cuda(),
    "module": lambda: torch.nn.LayerNorm(3).to("cuda").weight.detach(),
    "copy": lambda: copy.deepcopy(torch.ones(3, device="cuda")),
    "load": lambda: torch.load(saved(torch.ones(3)), map_location="cuda"),
    "accelerator": lambda: torch.ones(3, device=torch.accelerator.current_accelerator()),
    "thread": lambda: ThreadPoolExecutor(1).submit(torch.ones, 3, device="cuda").result(),
}


@pytest.mark.parametrize("make", ON_GPU.values(), ids=ON_GPU)
def test_the_ways_to_the_gpu(gpu, make):
    tensor = make()
    assert (tensor.device, tensor.is_cuda, tensor.get_device()) == (torch.device("cuda:0"), True, 0)
    assert doubled(tensor).tolist() == [2, 2, 2]


def test_the_default_device(gpu):
    with torch.device("cuda"):
        assert torch.ones(1).is_cuda
        assert not torch.ones(1, device="cpu").is_cuda
    assert not torch.ones(1).is_cuda


def test_a_reference_on_the_cpu_stays_there(gpu):
    host = torch.ones(3)
    on_gpu = host.cuda()
    back = on_gpu.cpu()
    on_gpu += 1
    assert host.tolist() == back.tolist() == [1, 1, 1]
    assert not any(
        tensor.is_cuda for tensor in (host.copy_(on_gpu), back.exp(), on_gpu.to("cpu"), on_gpu.to(host))
    )
    assert on_gpu.cuda() is on_gpu


def test_unwritten_memory_is_nan(gpu):
    assert torch.empty(1000, device="cuda", dtype=torch.bfloat16).isnan().all()


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float8_e5m2])
def test_a_product_of_views(gpu, dtype):
    a, b = torch.randint(-4, 5, (2, 200, 256), device="cuda").to(dtype)[:, 8:, 64:]
    c = torch.empty(192, 192, device="cuda")
    maps = [TensorDescriptor.from_tensor(x, [128, width]) for x, width in ((a, 64), (b, 64), (c, 128))]
    kernels.multiply_tile[2, 2](*maps, 192, 128)
    torch.testing.assert_close(c, a.float() @ b.float().T, rtol=0, atol=0)


def test_a_reference_product_is_summed_as_a_kernels_is(gpu):
    torch.manual_seed(1)
    a, b = torch.randn(2, 256, 1024, device="cuda", dtype=torch.float16)
    c = torch.empty(256, 256, device="cuda")
    maps = [TensorDescriptor.from_tensor(x, [128, width]) for x, width in ((a, 64), (b, 64), (c, 128))]
    kernels.multiply_tile[2, 2](*maps, 1024, 128)
    assert torch.equal(a @ b.T, c.half())
    assert not torch.equal((a.double() @ b.double().T).half(), c.half())


@pytest.mark.parametrize(
    "shapes", [((5, 7), (7, 3)), ((2, 1, 5, 7), (4, 7, 3)), ((5, 7), (7,)), ((5, 0), (0, 3))]
)
def test_a_product_and_its_gradients(gpu, shapes):
    exact = [torch.randint(-2, 3, shape, dtype=torch.float64, requires_grad=True) for shape in shapes]
    narrow = [x.detach().to("cuda", torch.bfloat16).requires_grad_() for x in exact]
    products = [torch.matmul(*operands) for operands in (exact, narrow)]
    for product in products:
        product.sum().backward()
    assert products[1].is_cuda
    assert products[0].tolist() == products[1].tolist()
    assert [x.grad.tolist() for x in exact] == [x.grad.tolist() for x in narrow]


def test_pointers_in_a_tensor(gpu):
    tensors = [torch.full((5,), float(i), device="cuda") for i in range(3)]
    firsts = torch.empty(3, device="cuda")
    kernels.gather_firsts[(3,)](
        firsts, torch.tensor([tensor.data_ptr() for tensor in tensors], device="cuda")
    )
    assert firsts.tolist() == [0, 1, 2]


def test_a_dependent_launch_must_wait_unless_other_work_came_between(gpu):
    def launch_both(waits, between):
        cells = torch.ones(3, device="cuda")
        second = cells[1:]
        kernels.copy_first[(1,)](cells, True)
        between(cells)
        kernels.copy_first[(1,)](second, waits, launch_pdl=True)

    launch_both(True, torch.empty_like)
    launch_both(False, torch.sum)
    launch_both(False, lambda _cells: torch.cuda.current_stream().synchronize())
    with pytest.raises(tcemu.Fault, match="missing-grid-wait") as raised:
        launch_both(False, torch.empty_like)
    assert raised.value.finding.location.line == kernels.line_of("the early read")


def test_training(gpu):
    class Double(torch.autograd.Function):
        forward = backward = staticmethod(lambda _context, values: doubled(values))

    weight = torch.nn.Parameter(torch.ones(3, device="cuda"))
    optimiser = torch.optim.Adam([weight], lr=1)
    (3 * Double.apply(weight)).sum().backward()
    optimiser.step()
    assert weight.grad.tolist() == [6, 6, 6]
    assert weight.tolist() == pytest.approx([0, 0, 0], abs=1e-6)
    assert len(gpu.launches) == 2


def test_a_checkpoint_draws_the_same_numbers_again(gpu):
    torch.cuda.manual_seed(1)
    kept = torch.dropout(torch.ones(64, device="cuda"), 0.5, True)
    torch.cuda.manual_seed(1)
    values = torch.ones(64, device="cuda", requires_grad=True)
    checkpoint(torch.dropout, values, 0.5, True, use_reentrant=False).sum().backward()
    assert torch.equal(values.grad, kept)


def test_a_custom_operator_has_a_kernel_for_each_device(gpu):
    @torch.library.custom_op("tests::double", mutates_args=(), device_types="cuda")
    def double(values: torch.Tensor) -> torch.Tensor:
        return doubled(values) + torch.zeros(1, device="cuda")

    double.register_kernel("cpu")(lambda values: values + values)
    assert torch.compile(double, fullgraph=True)(torch.ones(2, device="cuda")).tolist() == [2, 2]
    assert double(torch.ones(2)).tolist() == [2, 2]
    assert len(gpu.launches) == 1


def test_autocast(gpu):
    square = torch.ones(2, 2, device="cuda")
    with torch.autocast("cuda", dtype=torch.bfloat16):
        assert (square @ square).dtype == torch.bfloat16


@pytest.mark.parametrize("dtype", [torch.float16, torch.float8_e4m3fn])
def test_the_product_of_tritons_cublas_binding(gpu, dtype):
    a, b = (torch.randint(-1, 2, (rows, 16), device="cuda") for rows in (5, 3))
    product = torch.empty(5, 3, device="cuda", dtype=dtype)
    triton._C.libtriton.nvidia.cublas.CublasLt(None).matmul(a.to(dtype), b.to(dtype), product)
    assert product.float().tolist() == (a @ b.T).tolist()


def test_what_is_not_modelled_says_so(gpu):
    with pytest.raises(tcemu.NotModelled, match="CUDA graph"):
        torch.cuda.CUDAGraph()
    cublas = triton._C.libtriton.nvidia.cublas.CublasLt(None)
    with pytest.raises(tcemu.NotModelled, match="cuBLAS's gemm"):
        cublas.gemm()
